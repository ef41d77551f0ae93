# The shell passes the same gate. A denial tells the model what would be allowed.
tool coupons.create --percent 90

for customer in ann bo cy; do
  if code=$(tool coupons.create --percent 10); then
    echo "$customer gets $code"
  fi
done
