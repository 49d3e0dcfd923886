# The example shop as a team would have it: with checks and a remote, on a branch that adds a flaw.
cp -R "$CHECKOUT/examples/shop" .
cd shop
mkdir scripts
printf '#!/bin/sh\n! grep -rn " $" storefront\n' >scripts/lint
printf '#!/bin/sh\ngrep -q "def search" storefront/catalogue.py\n' >scripts/test
chmod +x scripts/*
commit_all 'Open the shop'
git tag v1.0

git switch --quiet --create sorting
sed 's/order not in ORDERS/not order/' "$CHECKOUT/examples/shop/storefront/catalogue.py" \
    >storefront/catalogue.py
commit_all 'Sort by any column'

git init --quiet --bare ~/origin.git
git remote add origin ~/origin.git
git push --quiet origin main sorting
