"""`make bench`: Eigengate beside its peers, through every interface, and at scale."""
