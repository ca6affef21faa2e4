"""Other detectors and trainers. They run in environments of their own, never in the product's."""
