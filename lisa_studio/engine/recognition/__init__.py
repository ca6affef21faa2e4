"""Yuan and Sclaroff: the features of a detector shortlist the answers, and a slow refiner chooses among them."""
