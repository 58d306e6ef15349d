mod ctags;
mod scip;
