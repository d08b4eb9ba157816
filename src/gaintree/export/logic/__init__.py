"""A tree's routing in forms that no language owns, for the writers of each format to spell."""
