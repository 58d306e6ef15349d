[(line_comment) (block_comment)] @comment
[(string_literal) (raw_string_literal) (char_literal)] @string
[(identifier) (shorthand_field_identifier)] @use
(type_identifier) @use.item
(field_identifier) @use.member
[(primitive_type) (fragment_specifier) (metavariable)] @keyword
(lifetime (identifier) @keyword)
(label (identifier) @keyword)
([(identifier) (type_identifier)] @this @keyword (#eq? @this "Self"))
(self) @this
([(identifier) (type_identifier)] @keyword (#match? @keyword "^[$]"))

; Items
(function_item name: (_) @name return_type: (_)? @type) @define.function
(function_signature_item name: (_) @name return_type: (_)? @type) @declare.function
(struct_item name: (_) @name) @define.struct
(union_item name: (_) @name) @define.union
(enum_item name: (_) @name) @define.enum
(enum_variant name: (_) @name) @define.enumerator
(field_declaration name: (_) @name type: (_) @type) @define.field
(trait_item name: (_) @name) @define.interface
(trait_item bounds: (trait_bounds (_) @base))
(type_item name: (_) @name type: (_) @type) @define.typedef
(associated_type name: (_) @name) @declare.typedef
(const_item name: (_) @name type: (_) @type) @define.constant
((static_item name: (_) @name type: (_) @type) @define.variable (#set! hoisted))
(mod_item name: (_) @name) @define.module
(macro_definition name: (_) @name) @define.macro
(impl_item type: (_) @qualifier) @scope.class
(impl_item trait: (_) @base)

; Locals
(if_expression consequence: (_) @value) @scope
[(block) (for_expression) (while_expression) (match_arm)] @scope
[(closure_expression) (function_type)] @scope.function
(type_parameter name: (_) @name bounds: (trait_bounds . (_) @type)?) @define.type-parameter
(const_parameter name: (_) @define.type-parameter)
((parameter pattern: (_) @pattern type: (_) @type) @define.argument (#set! lower-case))
((closure_parameters
  [(identifier) (tuple_pattern) (reference_pattern) (mut_pattern) (struct_pattern)
   (tuple_struct_pattern) (slice_pattern)] @pattern @define.argument)
 (#set! lower-case))
(let_declaration pattern: (identifier) @name type: (_)? @type value: (_)? @value) @define.local
((let_declaration pattern: (tuple_struct_pattern type: (_) @_case (identifier) @name) value: (_) @each) @define.local
 (#any-of? @_case "Some" "Ok") (#match? @name "^[a-z_]"))
((let_condition pattern: (tuple_struct_pattern type: (_) @_case (identifier) @name) value: (_) @each) @define.local
 (#any-of? @_case "Some" "Ok") (#match? @name "^[a-z_]"))
((let_declaration pattern: (_) @pattern value: (_)? @value) @define.local (#set! lower-case))
((let_condition pattern: (_) @pattern value: (_) @value) @define.local (#set! lower-case))
((for_expression pattern: (_) @pattern value: (_) @each) @define.local (#set! lower-case))
; The pattern `_` is no named node, so there the guard would come first.
((match_pattern . (_) @pattern !condition) @define.local (#set! lower-case))
((match_pattern . (_) @pattern condition: (_)) @define.local (#set! lower-case))
[(scoped_identifier) (scoped_type_identifier) (macro_invocation)] @unbound

; Imports
(use_declaration argument: [(identifier) (scoped_identifier)] @path @import.member)
(use_list [(identifier) (scoped_identifier)] @path @import.member)
(use_list (self) @import.member)
(use_as_clause path: (self) alias: (_) @alias) @import.module
(use_as_clause path: (_) @path alias: (_) @alias) @import.member
(use_wildcard (_)? @path) @import.everything
(scoped_use_list path: (_) @path) @import.group
(extern_crate_declaration name: (_) @path alias: (_)? @alias) @import.module

; Expressions
(field_expression value: (_) @of field: (field_identifier) @member)
(scoped_identifier path: (_) @of name: (identifier) @member)
(scoped_type_identifier path: (_) @of name: (_) @member)
(scoped_identifier path: [(crate) (super) (self)] @typed @type)
(scoped_type_identifier path: [(crate) (super) (self)] @typed @type)
(struct_expression name: (_) @of body: (field_initializer_list (field_initializer field: (field_identifier) @member)))
(struct_pattern type: (_) @of (field_pattern name: (field_identifier) @member))
(call_expression function: (generic_function function: (_) @of)) @call
(call_expression function: (_) @of) @call
(macro_invocation macro: (_) @of) @call
(macro_invocation macro: (identifier) @use.item)
(macro_invocation (token_tree) @tokens)
(macro_rule right: (_) @tokens)
(struct_expression name: (_) @type) @typed
(type_cast_expression type: (_) @type) @typed
(generic_type type: (_) @of) @same
(reference_expression value: (_) @of) @same
(parenthesized_expression (_) @of) @same
(unary_expression "*" (_) @of) @same
(await_expression (_) @of) @same
(try_expression (_) @of) @unwrap
(index_expression . (_) @of) @index
(assignment_expression left: [(identifier) (field_expression)] @write)
(compound_assignment_expr left: [(identifier) (field_expression)] @write)
