acuityd.yaml(5) "acuityd"

# NAME

acuityd.yaml - the configuration of acuityd and acuity

@GENERATED@

# SEE ALSO

*acuityd*(8), *acuity*(1)
