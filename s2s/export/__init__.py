"""What is taken away from the lab: code, figures and tables."""
