"""What leaves the program: reports in HTML, Word, LaTeX and Excel, tables and listings."""
