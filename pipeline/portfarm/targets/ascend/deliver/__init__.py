"""What `portfarm port --to ascend` hands over: operators laid out for CANN's own build, beside the host's program."""
