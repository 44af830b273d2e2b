"""`companion doctor`: a quick examination, a guided test, and the report of both."""
