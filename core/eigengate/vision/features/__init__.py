"""What is measured on a face. Each kind of features has its own measure of quality."""
