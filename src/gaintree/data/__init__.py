"""Files and data frames in, encoded columns out."""
