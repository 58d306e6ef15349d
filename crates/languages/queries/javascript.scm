(class_heritage (_) @base)
(field_definition property: (_) @name value: [(arrow_function) (function_expression)] @value) @define.method
(field_definition property: [(property_identifier) (private_property_identifier)] @name value: (_)? @value) @define.field
((assignment_expression
  left: (member_expression object: (this) property: (_) @name)
  right: [(arrow_function) (function_expression)] @value) @define.method)
((assignment_expression left: (member_expression object: (this) property: (_) @name) right: (_) @value) @define.field
 (#set! in-class) (#set! assigns))
(formal_parameters (_) @pattern @define.argument)
