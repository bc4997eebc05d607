mod real_models;
