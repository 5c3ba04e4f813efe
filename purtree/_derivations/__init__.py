"""From a trail to a `Document`: the steps as data, with no markup."""
