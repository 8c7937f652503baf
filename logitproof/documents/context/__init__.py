"""What each statement of a document is, and what its names mean at that place."""
