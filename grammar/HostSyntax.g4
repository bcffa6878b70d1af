// An entry of net.allow. A URL parses too, so that ir/HostPattern.cpp can say
// which part of it to write.
grammar HostSyntax;

entry : SCHEME? host (':' port=(TEXT | STAR))? PATH? EOF ;

host
  : STAR
  | SUBDOMAINS? name=TEXT
  | name=BRACKETED
  | VARIABLE
  ;

SCHEME     : TEXT '://' ;
SUBDOMAINS : '*.' ;
STAR       : '*' ;
VARIABLE   : '$' TEXT? ;
BRACKETED  : '[' ~']'* ']'? ;
PATH       : '/' (~'/' | '/')* ;
TEXT       : ~[*$[/:]+ ;
