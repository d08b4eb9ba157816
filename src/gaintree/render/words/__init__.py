"""The words that every view shares: two languages, conditions, figures, and notes on a tree."""
