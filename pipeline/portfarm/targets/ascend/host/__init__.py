"""The host's side of a converted port: CUDA's runtime calls over ACL, and what builds them."""
