"""What is done with runs: evaluations, comparisons, lessons and the pretrained ones."""
