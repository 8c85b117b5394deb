"""Table 2: one operation with each strategy, beside the published cycle counts."""

import frodolab

print(frodolab.reproduce(only="table2").table2().round(2).to_string(index=False))
