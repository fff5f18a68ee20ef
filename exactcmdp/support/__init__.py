"""What any part of the toolkit may need, and what knows nothing of MDPs."""
