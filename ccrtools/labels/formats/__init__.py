"""A reader for each format. Each has `read(document, asked)`, which gives None for a file of another format."""
