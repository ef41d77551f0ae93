# Revenue by region, from all 50 MB.
awk -F, '
  NR > 1 { cents[$4] += $5 * $6; rows[$4]++ }
  END {
    for (region in cents)
      printf "%-6s %d sales  $%.2f million\n", region, rows[region], cents[region] / 1e8
  }
' sales.csv | sort | tee regions.txt
