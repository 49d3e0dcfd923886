# As much of sluice's checkout as the pages use.
mkdir -p sluice/tests/fixtures
cd sluice
cp -R "$CHECKOUT/examples" .
cp -R "$CHECKOUT/tests/fixtures/go" tests/fixtures
git init --quiet
