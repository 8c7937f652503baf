"""The readings of a link, each as a claim of the case language."""
