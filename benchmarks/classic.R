# Usage: Rscript classic.R TABLE.csv CALL. Prints the seconds that CALL takes on the table `d`, and its leaves.
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(if (startsWith(arguments[2], "rpart")) "rpart" else "C50", character.only = TRUE))
d <- read.csv(arguments[1], na.strings = "?", stringsAsFactors = TRUE)
call <- parse(text = arguments[2])
set.seed(0)
seconds <- system.time(model <- eval(call))[["elapsed"]]
if (inherits(model, "rpart")) {
  leaves <- model$cptable[which.min(model$cptable[, "xerror"]), "nsplit"] + 1
} else {
  leaves <- model$size
}
cat(seconds, leaves, "\n")
