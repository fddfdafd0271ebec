name: silent
cases:
  - name: main
    run: ./main $way $drift
    matrix: [{way: [copy, managed, shared, kept], drift: 0}, {way: [copy, managed], drift: 1}]
