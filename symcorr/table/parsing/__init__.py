"""From bytes to typed columns: sheets of cells, the table on a sheet, and what its cells say."""
