# `observation` is the CheXpert observation that a finding counts towards.
findings:
  pneumothorax: {urgency: critical, site: pleura, observation: Pneumothorax, forms: [gas + pleura], en: [pneumothora*, ptx, pnx, hydropneumothora*, deep sulcus], pt: [pneumotora*, hidropneumotora*, pntx], loosely: [pleural line]}
  tension_pneumothorax: {is_a: pneumothorax, hints: [mediastinal_shift], en: [tension pneumothora*, tension ptx], pt: [pneumotorax hipertensivo], needs: [tension]}
  tension: {urgency: significant, unsided: true, implies: [mediastinal_shift, tension_pneumothorax], en: [tension], pt: [hipertensiv*]}
  mediastinal_shift: {urgency: significant, unsided: true, site: mediastinum, forms: [displacement + mediastinum airway heart]}
  hemothorax: {urgency: critical, site: pleura, implies: [pleural_effusion], forms: [hemorrhage + pleura], en: [hemothora*, htx], pt: [hemotora*]}
  hemopneumothorax: {is_a: pneumothorax, implies: [hemothorax], en: [hemopneumothora*], pt: [hemopneumotora*]}
  pleural_effusion: {urgency: significant, critical_if: severe, site: pleura, observation: Pleural Effusion, forms: [effusion + chest, fluid + pleura, collection + pleura], hints: [blunting], en: [hydrothorax]}
  blunting: {urgency: minor, site: pleura, en: [blunt*], pt: [velamento, obliteracao do seio]}
  pleural_thickening: {urgency: minor, site: pleura, observation: Pleural Other, forms: [thickening + pleura, scarring + pleura, calcification + pleura], en: [fibrothorax, pleural plaque, apical cap*]}
  pneumomediastinum: {urgency: critical, unsided: true, site: mediastinum, forms: [gas + mediastinum], en: [pneumomediastin*, pneumopericardi*]}
  subcutaneous_emphysema: {urgency: significant, hints: [soft_tissue_gas], en: [subcutaneous emphysema, surgical emphysema, subq emphysema, chest wall emphysema], pt: [enfisema subcutaneo, enfisema de partes moles], forms: [gas + chest_wall neck]}
  mediastinitis: {urgency: critical, site: mediastinum, forms: [inflammation + mediastinum], en: [mediastinitis], pt: [mediastinite]}
  wide_mediastinum: {urgency: significant, site: mediastinum, observation: Enlarged Cardiomediastinum, forms: [enlargement + mediastinum]}
  opacity: {urgency: significant, en: [opacit*, opacification, opacified, density, shadowing, marking], pt: [opacidade, opacificac*]}
  lung_opacity: {site: lung, observation: Lung Opacity, forms: [opacity + chest, opacity + base], en: [infiltrat*, ground glass, groundglass, ggo, airspace disease, air space disease, airspace process, reticular, reticulation, tree in bud, reticulonodular, ards, whiteout, white out, batwing], pt: [infiltrad*, vidro fosco, arvore em brotamento, velad*]}
  consolidation: {is_a: lung_opacity, observation: Consolidation, en: [consolidat*], pt: [consolidacao, condensacao]}
  pneumonia: {urgency: significant, site: lung, observation: Pneumonia, implies: [consolidation], forms: [inflammation + lung], en: [pneumonia, pna, bronchopneumonia, pneumonitis, aspiration, aspergillosis], pt: [broncopneumonia, pneumonic*]}
  tuberculosis: {urgency: critical, acute_only: true, implies: [pneumonia], en: [tuberculo*, tb, miliary], pt: [miliar, tb]}
  cavity: {urgency: significant, site: lung, en: [cavitary, cavitat*], pt: [cavitac*, escavad*]}
  atelectasis: {urgency: minor, site: lung, observation: Atelectasis, forms: [compression + lung], en: [atelecta*, atx, airless, volume loss], pt: [atelecta*]}
  pulmonary_edema: {urgency: significant, critical_if: severe, site: lung, observation: Edema, implies: [congestion, lung_opacity], forms: [edema + chest], en: [chf, heart failure, fluid overload, volume overload, kerley], pt: [eap]}
  congestion: {urgency: significant, site: lung, observation: Edema, en: [congestion, vascular redistribution, cephalization, venous hypertension, congestive, pulmonary vascular engorgement], pt: [congestao]}
  lung_nodule: {site: lung, observation: Lung Lesion, forms: [nodule + chest, lesion + lung]}
  lung_mass: {site: lung, observation: Lung Lesion, forms: [mass + lung hilum], implies: [lung_nodule]}
  emphysema: {urgency: minor, site: lung, en: [emphysema*, copd, hyperinflat*, hyperexpan*, bulla, bullae, bullous, air trapping, obstructive pulmonary disease, obstructive lung disease, hyperlucen*, hyperaerat*, bleb], pt: [enfisema*, dpoc, hiperinsufla*, aprisionamento aereo]}
  bronchiectasis: {urgency: minor, site: lung, en: [bronchiecta*], pt: [bronquiecta*]}
  cardiomegaly: {urgency: significant, site: heart, observation: Cardiomegaly, forms: [enlargement + heart], en: [cardiomegaly, heart is large, large heart], pt: [cardiomegalia], loosely: [borderline heart size, borderline cardiac]}
  pericardial_effusion: {urgency: significant, critical_if: severe, site: pericardium, forms: [effusion + heart, fluid + heart, collection + heart]}
  hemopericardium: {urgency: critical, site: pericardium, implies: [pericardial_effusion], forms: [hemorrhage + pericardium], en: [hemopericardi*]}
  tamponade: {urgency: critical, unsided: true, site: pericardium, implies: [pericardial_effusion], hints: [compression + heart, effacement + heart], en: [tamponade], pt: [tamponament*], denied_by: [no hemodynamic significance, without hemodynamic significance, hemodynamically insignificant, sem repercussao hemodinamica]}
  pulmonary_embolism: {site: pulmonary_artery, forms: [thrombosis + lung, occlusion + pulmonary_artery, filling_defect + lung], en: [pe, pes, pte, pulmonary embol*, pulmonary thromboembol*, segmental mismatch*, mismatched _ defect, mismatched _ _ defect, perfusion mismatch*, saddle thrombus, saddle embol*], pt: [tep, embolia pulmonar, tromboembolismo pulmonar]}
  right_heart_strain: {urgency: critical, unsided: true, site: right_heart, hints: [enlargement + right_heart, effacement + right_heart, rv_lv_ratio], en: [heart strain, right heart strain, rv strain, right ventricular strain, rhs, r heart strain, rt heart strain], pt: [sobrecarga]}
  aortic_dissection: {site: aorta, forms: [dissection + aorta], en: [debakey]}
  type_a_dissection: {is_a: aortic_dissection, en: [type a dissection, type a aortic dissection], pt: [disseccao tipo a, tipo a de stanford], loosely: [stanford a, stanford type a]}
  type_b_dissection: {is_a: aortic_dissection, en: [type b dissection, type b aortic dissection], pt: [disseccao tipo b, tipo b de stanford], loosely: [stanford b, stanford type b]}
  aortic_aneurysm: {site: aorta, forms: [aneurysm + aorta], en: [aaa, taa]}
  intramural_hematoma: {urgency: critical, implies: [dissection], en: [intramural hematoma, imh, penetrating ulcer, penetrating atherosclerotic ulcer, penetrating aortic ulcer, mural hematoma, mural blood, intramural blood], pt: [hematoma intramural, ulcera penetrante], hints: [hemorrhage + aorta]}
  aortic_injury: {urgency: critical, site: aorta, implies: [pseudoaneurysm, dissection, rupture], forms: [injury + aorta, laceration + aorta, tear + aorta, lesion + aorta]}
  tortuous_aorta: {urgency: minor, en: [tortuo*, unfold*, uncoil*, elongat*], pt: [alongad*]}
  flail_chest: {urgency: critical, site: rib, implies: [fracture], en: [flail], pt: [torax instavel]}
  diaphragmatic_hernia: {urgency: critical, acute_only: true, site: diaphragm, implies: [rupture, herniation], forms: [hernia + diaphragm, herniation + diaphragm, tear + diaphragm, injury + diaphragm], en: [cdh]}
  hiatal_hernia: {is_a: hernia, site: stomach, en: [hiatal hernia, hiatus hernia, paraesophageal hernia], pt: [hernia hiatal, hernia de hiato]}
  deep_vein_thrombosis: {site: deep_vein, forms: [thrombosis + deep_vein vena_cava, occlusion + deep_vein, noncompressible + limb], en: [dvt], pt: [tvp]}
  superficial_thrombosis: {urgency: significant, site: superficial_vein, forms: [thrombosis + superficial_vein], en: [superficial thrombophlebitis], pt: [tromboflebite superficial]}
  svc_syndrome: {urgency: critical, site: vena_cava, forms: [obstruction + vena_cava], hints: [compression + vena_cava, stenosis + vena_cava, occlusion + vena_cava], en: [svc syndrome, vena cava syndrome], pt: [sindrome da veia cava]}
  architectural_distortion: {urgency: significant, site: breast, en: [architectural distortion], pt: [distorcao arquitetural]}
  microcalcification: {urgency: significant, is_a: calcification, en: [microcalcif*]}
  rv_lv_ratio: {urgency: none, en: [rv / lv], pt: [vd / ve]}
  endocarditis: {urgency: critical, site: heart, en: [endocarditis, vegetation], pt: [endocardite, vegetacao]}
  myocarditis: {urgency: critical, site: heart, en: [myocarditis, pericarditis], pt: [miocardite, pericardite]}
  gas_embolism: {urgency: critical, forms: [gas + pulmonary_artery heart cerebral_artery], en: [air embol*, gas embol*], pt: [embolia gasosa, embolia aerea]}
  low_volumes: {urgency: minor, unsided: true, site: lung, en: [low lung volume, low volume, lung volumes are low, lung volumes are _ low, lung volumes remain low, hypoinflat*, underinflat*, hypoventilat*, poor inspirat*, shallow inspirat*, decreased lung volume, diminished lung volume], pt: [hipoexpans*]}
  granuloma: {urgency: minor, implies: [nodule, calcification], en: [granuloma*, calcified granuloma*, calcified nodule, calcified _ nodule]}
  mucus_plug: {urgency: significant, site: bronchus, en: [mucus plug*, mucous plug*, mucoid impaction], pt: [rolha, tampao mucoso]}
