"""One reader for each published format, the reader of users' own tables, and the demo world."""
