# Parts of a site. Two findings at different places on one axis are not the same finding. Spinal levels are read by their form.
places:
  upper: {axis: lung_lobe, site: lung, en: [upper lobe, upper lung, upper zone, lingula*, apex, apices, apical, biapical, suprahilar], pt: [lobo superior, apice, lingula]}
  middle: {axis: lung_lobe, site: lung, en: [middle lobe], pt: [lobo medio]}
  lower: {axis: lung_lobe, site: lung, en: [lower lobe, lower lung, lower zone, lung base, retrocardiac], pt: [lobo inferior]}
  upper_and_lower: {axis: lung_lobe, site: lung, of: [upper, lower], en: [upper and lower lobe]}
  upper_and_middle: {axis: lung_lobe, site: lung, of: [upper, middle], en: [upper and middle lobe]}
  middle_and_lower: {axis: lung_lobe, site: lung, of: [middle, lower], en: [middle and lower lobe]}

  frontal: {axis: brain_lobe, site: head_region, en: [frontal]}
  parietal: {axis: brain_lobe, site: head_region, en: [parietal]}
  temporal: {axis: brain_lobe, site: head_region, en: [temporal]}
  occipital: {axis: brain_lobe, site: head_region, en: [occipital]}
  frontoparietal: {axis: brain_lobe, site: head_region, of: [frontal, parietal], en: [frontoparietal]}
  frontotemporal: {axis: brain_lobe, site: head_region, of: [frontal, temporal], en: [frontotemporal]}
  temporoparietal: {axis: brain_lobe, site: head_region, of: [temporal, parietal], en: [temporoparietal, parietotemporal]}
  parietooccipital: {axis: brain_lobe, site: head_region, of: [parietal, occipital], en: [parietooccipital]}
  frontal_lobe: {axis: brain_lobe, site: brain, of: [frontal], en: [frontal lobe], pt: [lobo frontal]}
  parietal_lobe: {axis: brain_lobe, site: brain, of: [parietal], en: [parietal lobe], pt: [lobo parietal]}
  temporal_lobe: {axis: brain_lobe, site: brain, of: [temporal], en: [temporal lobe], pt: [lobo temporal]}
  occipital_lobe: {axis: brain_lobe, site: brain, of: [occipital], en: [occipital lobe], pt: [lobo occipital]}
  cerebellum: {axis: brain_lobe, site: brain, en: [cerebell*, vermis], pt: [cerebel*]}
  brainstem: {axis: brain_lobe, site: brain, en: [brainstem, brain stem, pons, pontine, midbrain, medulla], pt: [tronco encefalico, ponte]}
  deep_gray: {axis: brain_lobe, site: brain, en: [thalam*, basal ganglia, putam*, caudate, lentiform, bg], pt: [talam*, nucleos da base, nucleocapsular]}

  mca: {axis: territory, site: cerebral_artery, en: [mca, middle cerebral, middle cerebral artery, m1, m2, m3], pt: [acm, cerebral media, arteria cerebral media]}
  aca: {axis: territory, site: cerebral_artery, en: [aca, anterior cerebral, anterior cerebral artery, a1, a2], pt: [cerebral anterior, arteria cerebral anterior]}
  pca: {axis: territory, site: cerebral_artery, en: [pca, posterior cerebral, posterior cerebral artery, p1, p2], pt: [acp, cerebral posterior, arteria cerebral posterior]}
  pica: {axis: territory, site: cerebral_artery, en: [pica, posterior inferior cerebellar]}
  basilar: {axis: territory, site: cerebral_artery, en: [basilar artery, basilar tip, basilar trunk], pt: [arteria basilar]}
  acom: {axis: territory, site: cerebral_artery, en: [acom, acomm, anterior communicating], pt: [comunicante anterior]}
  pcom: {axis: territory, site: cerebral_artery, en: [pcom, pcomm, posterior communicating], pt: [comunicante posterior]}
  lad: {axis: territory, site: coronary, en: [lad, left anterior descending]}
  rca: {axis: territory, site: coronary, en: [rca, right coronary]}
  circumflex: {axis: territory, site: coronary, en: [circumflex, left circumflex, lcx]}

  ascending_aorta: {axis: segment, site: aorta, en: [ascending aorta, ascending thoracic aorta], pt: [aorta ascendente]}
  descending_aorta: {axis: segment, site: aorta, en: [descending aorta, descending thoracic aorta], pt: [aorta descendente]}
  sigmoid: {axis: segment, site: colon, en: [sigmoid], pt: [sigmoide]}
  cecum: {axis: segment, site: colon, en: [cecum, cecal], pt: [ceco]}

  # Which way something has moved, which is not the side that it is on.
  leftward: {axis: direction, en: [leftward, to the left, to left, right to left, r to l, toward the left, towards the left, to lt, to l], pt: [para a esquerd*, para esquerd*]}
  rightward: {axis: direction, en: [rightward, to the right, to right, left to right, l to r, toward the right, towards the right, to rt, to r], pt: [para a direit*, para direit*]}
  upper_pole: {axis: pole, en: [upper pole, superior pole], pt: [polo superior]}
  lower_pole: {axis: pole, en: [lower pole, inferior pole], pt: [polo inferior]}
  maxillary: {axis: sinus, site: sinuses, en: [maxillary], pt: [maxilar]}
  ethmoid: {axis: sinus, site: sinuses, en: [ethmoid*], pt: [etmoid*]}
  sphenoid: {axis: sinus, site: sinuses, en: [sphenoid*], pt: [esfenoid*]}
  acl: {axis: structure, site: knee, en: [acl, anterior cruciate], pt: [lca, cruzado anterior]}
  pcl: {axis: structure, site: knee, en: [pcl, posterior cruciate], pt: [lcp, cruzado posterior]}
  medial_meniscus: {axis: structure, site: knee, en: [medial menisc*], pt: [menisco medial]}
  lateral_meniscus: {axis: structure, site: knee, en: [lateral menisc*], pt: [menisco lateral]}
  radius: {axis: structure, site: wrist, en: [radius], pt: [radio]}
  ulna: {axis: structure, site: wrist, en: [ulna]}
  scaphoid: {axis: structure, site: wrist, en: [scaphoid], pt: [escafoide]}
  tibia: {axis: structure, site: ankle, en: [tibia]}
  fibula: {axis: structure, site: ankle, en: [fibula*]}
