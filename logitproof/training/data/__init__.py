"""From a table of data to the values of a case's symbols."""
