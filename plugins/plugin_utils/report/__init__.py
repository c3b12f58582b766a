"""Turn an analysis into a report: HTML, Markdown, terminal text, JSON and CSV."""
