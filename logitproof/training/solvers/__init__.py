"""The methods that minimise a problem. None of them knows of any particular loss."""
