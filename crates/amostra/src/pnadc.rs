//! PNAD Contínua: IBGE's files with their design, labels and deflators.
