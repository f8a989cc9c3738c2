AllCops:
  # The probe is loaded into whatever Ruby a project has.
  TargetRubyVersion: 2.6
  NewCops: disable
  SuggestExtensions: false
Metrics/AbcSize:
  Max: 20
