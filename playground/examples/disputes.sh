# The tool answers with 20,000 payments. The model needs a few lines of them.
tool payments.list | jq '
  map(select(.disputed))
  | {
      disputes: length,
      dollars: (map(.cents) | add / 100),
      largest: (max_by(.cents) | {id, customer, cents})
    }'
