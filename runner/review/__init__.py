"""`predict=` and `runner.fit`: one detector, chosen and fitted for use, and its list of rows."""
