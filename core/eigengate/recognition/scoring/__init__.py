"""From the features of a probe and a template to their score."""
