"""Tables from files: delimited text and workbooks."""
