"""Building a corpus of your own, in either paper's format, from files that you have saved."""
