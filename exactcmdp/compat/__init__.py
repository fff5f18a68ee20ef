"""What keeps the programs, pickles and journals of earlier releases working."""
