"""Results set out for people and for machines. Nothing here decides anything."""
