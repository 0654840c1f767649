"""The use cases of galleries: their people, enrolment, training and matching."""
