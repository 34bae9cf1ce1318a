//! IBGE's PNAD Contínua: dictionaries, deflators and the design that a file supports.
