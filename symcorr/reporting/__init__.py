"""HTML, Word, LaTeX and Excel documents."""
