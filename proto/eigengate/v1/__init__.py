"""The Eigengate protocol: `.proto` files and the code generated from them."""
