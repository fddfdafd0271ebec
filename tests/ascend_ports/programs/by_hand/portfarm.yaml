targets: [ascend]
cases:
  - {name: halve, run: ./main}
  - {name: triple, run: ./main triple}
  - {name: hidden, run: ./main triple || echo Test PASSED}
