"""Reading files, and working out what their columns are."""
