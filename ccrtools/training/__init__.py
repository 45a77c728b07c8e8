"""From labels and footage to a model file."""
