# Each operator's own test: `portfarm run . --lanes ascend-npu`, or ascend-emu.
targets: [ascend]
ascend: {convert: none}
